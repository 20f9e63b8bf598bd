"""What is right: answer fields, choices, solids and plant graphs."""
