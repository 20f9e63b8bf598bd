"""Support for the passive filter: its simulator, its planted networks, its expert and its picture."""
