"""The clustering methods: each prepares data, names its objective, and labels."""
