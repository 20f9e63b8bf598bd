"""The simulator, the fits, the expert and the picture of the spin-hamiltonian family."""
