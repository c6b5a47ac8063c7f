"""Reading a recorded graph or a network: gradients, rules, formulas and names."""
