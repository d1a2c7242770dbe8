"""How well suggestions agree with past decisions, overall and by group."""
