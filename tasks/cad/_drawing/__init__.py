"""Support for building a part from its drawing: the features, their views, the sheets and the score."""
