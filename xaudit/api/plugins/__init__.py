"""Plugins from outside: functions of the user, and objects of Captum and Quantus."""
