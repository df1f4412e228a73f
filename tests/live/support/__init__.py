"""What the live tests share. No test file imports another."""
