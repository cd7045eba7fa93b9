"""How a population draws its next generation: `adaptive`, or `classic` NEAT with fixed rates."""
