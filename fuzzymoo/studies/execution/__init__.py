"""Running, metering and storing a study's runs."""
