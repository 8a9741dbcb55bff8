"""From counts to colours, and from strips to the frames of a film."""
