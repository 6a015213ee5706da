"""What a dispatch computes, and what IREE does to that before it tiles it."""
