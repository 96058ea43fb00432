"""Comaniciu and Meer's mean shift: mean_shift_filter, then fuse_modes."""
