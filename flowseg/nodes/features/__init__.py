"""From a picture to the features that methods work on, and the filters between."""
