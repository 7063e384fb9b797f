"""Concept and stance, decided together: does this actor agree with this concept?"""
