"""The rule catalogue, the language of its conditions, and the recall of the rules that apply to a stay."""
