"""Rules on what a store keeps when it is reopened, killed, damaged or shared."""
