"""How records are declared with `construct`, and the fast codecs that follow from the declarations."""
