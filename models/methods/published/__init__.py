"""The cascades of Lampropoulos and Tsihrintzis (2015): an SVM on content filters, and a second level rates."""
