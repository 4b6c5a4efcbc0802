"""From weighted fold models to a classifier. Everything is linear, so they add up to lookup tables."""
