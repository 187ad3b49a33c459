"""Tariffs, costs and a breakdown's totals."""
