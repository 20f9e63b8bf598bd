"""The spacecraft of `control/attitude`: its dynamics, its controllers, its expert and its picture."""
