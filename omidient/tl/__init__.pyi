from ._omidient import omidient as omidient
