"""The simulator, planted tour, expert and picture of the flyby tour."""
