"""The CS295 course: one module of declarations for each topic. It is installed as any course is."""
