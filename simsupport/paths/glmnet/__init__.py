"""glmnet's Fortran, and the conventions that R wraps around it."""
