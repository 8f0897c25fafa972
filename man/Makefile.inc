dist_man_MANS = man/oshcc.1 man/oshinfo.1 man/oshrun.1 man/oshtest.1
