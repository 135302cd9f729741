"""The two papers, as lists of methods and splits for the one evaluator."""
