"""The reactor, the estimates, the expert and the picture of the reaction network family."""
