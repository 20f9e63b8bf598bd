"""Support for `lab/force-law-v0`."""
