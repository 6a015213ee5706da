"""What a device offers: limits, capabilities and matrix shapes."""
