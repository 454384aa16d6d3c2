"""For `defects`: a model of sound cloth, and the anomalies that depart from it."""
