"""The optical coating's simulator, expert and plot."""
