"""What every method shares: input checks, results, errors, randomness, compilation."""
