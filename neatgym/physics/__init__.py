"""Planar rigid bodies on SIMD lanes: a model, its dynamics, and loaders for MuJoCo and Box2D."""
