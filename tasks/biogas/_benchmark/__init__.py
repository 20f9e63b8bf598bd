"""Reads, writes and scores folders in the format of the PyADM1ODE benchmark."""
