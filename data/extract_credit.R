# Writes credit.csv.gz from the R package modeldata. Run it in this folder.
write.csv(modeldata::credit_data, gzfile("credit.csv.gz"), row.names = FALSE, quote = FALSE)
