from length_cue import length_cue

from flowseg.testing import check_node


def test_length_cue():
    check_node(length_cue)
