"""Loads that show over days and seasons, as (days, 96) quarter hours on the local clock."""
