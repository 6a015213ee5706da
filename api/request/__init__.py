"""What a user asks: the inputs, the options, and the problems that they stand for."""
