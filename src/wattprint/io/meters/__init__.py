"""From a meter's files to a home's flows over intervals.

A file passes once through each step: ``layouts`` makes it a table, ``timing`` reads its stamps,
``selection`` gives its series their roles, ``values`` reads their numbers, ``power`` turns those
into watts over intervals, and ``flows`` combines them. ``reading`` calls the steps in turn.
"""
