"""Problems from easy to very hard, each with the best solution that is known."""
