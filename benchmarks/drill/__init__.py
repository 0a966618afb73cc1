"""The fault drill: a hospital's day, while everything that can fail does.

python -m benchmarks.drill --seed 1 --stays 1000
"""
