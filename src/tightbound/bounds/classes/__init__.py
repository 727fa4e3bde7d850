"""The problem classes that only this course needs."""
