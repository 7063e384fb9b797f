"""Figures for print: the network, the stances on each concept, and statements over time."""
