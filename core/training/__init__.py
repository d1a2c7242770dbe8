"""Training steps, their runner, and the background job."""
