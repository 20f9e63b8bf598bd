"""Unknown systems, a budget of experiments, and predictions for conditions that cannot be measured."""
