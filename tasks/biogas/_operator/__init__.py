"""The plant's operator, who reads the model's questions and answers them."""
