"""Which notes are merged? Does a long experience log slow anything down, or disturb search?"""
