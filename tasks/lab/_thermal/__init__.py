"""Support for `thermal_balance`: the network solver, its correlation with tests, and the choice of tests."""
