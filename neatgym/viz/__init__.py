"""Ways to look at champions and runs. matplotlib and pygame load only when they are needed."""
