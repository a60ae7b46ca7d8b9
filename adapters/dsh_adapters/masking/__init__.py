"""Keeps the credentials that a user gives a store out of every message and report."""
