"""The model file and the public Model."""
