"""Controllers that are judged in closed loop with a plant, on scenarios that they have not seen."""
